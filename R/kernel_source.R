# From what users give as a kernel's source to the text that is compiled.

largest_source <- 2^24

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

# The macros come first, and then the lines are numbered from 1. Text is handled as bytes, since
# comments may be in any encoding.
kernel_text <- function(source, defines = list()) {
  is_path <- is_string(source) && !grepl("[{\n]", source, useBytes = TRUE) &&
    (file.exists(source) || !grepl("(", source, fixed = TRUE, useBytes = TRUE))
  lines <- if (is_path || inherits(source, "connection")) read_source(source) else source
  if (!is.character(lines) || anyNA(lines)) {
    abort("argument", "`source` must be text, the path of a file, or a connection")
  }
  check_source_size(sum(nchar(lines, "bytes") + 1) - 1)
  Encoding(lines) <- "bytes"
  text <- gsub("\r\n?", "\n", paste(lines, collapse = "\n"), useBytes = TRUE, perl = TRUE)
  text <- sub("^\\xef\\xbb\\xbf", "", text, useBytes = TRUE, perl = TRUE)
  label <- if (is_path) gsub("[^A-Za-z0-9._-]", "_", basename(source)) else "source"
  paste(c(macro_lines(defines), sprintf("#line 1 \"%s\"", label), text, ""), collapse = "\n")
}

check_source_size <- function(bytes) {
  if (bytes > largest_source) abort("argument", "`source` is larger than 16 MB")
}

read_source <- function(source) {
  if (is.character(source)) {
    if (!utils::file_test("-f", source)) {
      abort("argument", "`source` is neither a kernel's text nor a file: \"", source, "\"")
    }
    check_source_size(file.size(source))
    if (any(readBin(source, "raw", largest_source) == 0)) {
      abort(
        "argument", "\"", source, "\" is not plain text; if it is UTF-16, give ",
        "file(path, encoding = \"UTF-16\")"
      )
    }
  } else if (!isOpen(source)) {
    on.exit(close(source))
  }
  readLines(source, warn = FALSE)
}

macro_lines <- function(defines) {
  names <- as.character(names(defines))
  if (length(names) != length(defines) || !all(grepl("^[A-Za-z_][A-Za-z0-9_]*$", names))) {
    abort("argument", "every element of `defines` must be named with a C identifier")
  }
  sprintf("#define %s %s", names, unlist(Map(macro_value, defines, names)))
}

macro_value <- function(value, name) {
  if (is_string(value) && !grepl("[\r\n]|/[*]|\\\\\\s*$", value)) {
    return(value)
  }
  if (!cpp_is_operand(value) || length(value) != 1 || !is.finite(as.double(value))) {
    abort("argument", "`", name, "` in `defines` must be a finite number, or one line of text")
  }
  sprintf(if (as.double(value) < 0) "(%.17g)" else "%.17g", as.double(value))
}
