# Checks that includes point one way. Usage: awk -f tools/includes.awk FILE...
# bindings -> algorithms -> core -> backend interface <- each backend; all use common and kernels.

BEGIN {
  split("kernels common interface core algorithms bindings", order)
  for (i in order) height[order[i]] = i + 0
}

# Takes a path as an #include spells it. Each backend's layer is its folder.
function layer(path,    part) {
  if (split(path, part, "/") == 1) return "bindings"
  if (part[1] == "fusemat") return "kernels"
  if (part[1] == "common" || part[1] == "core") return part[1]
  if (part[1] != "backend") return "algorithms"
  return 3 in part ? "backend/" part[2] : "interface"
}

function own_header_allowed(from, to) {
  if (to ~ /^backend\//) return from == to || FILENAME == "src/backend/registry.cpp"
  return height[to] <= height[from ~ /^backend\// ? "interface" : from]
}

function library_header_allowed(from, header) {
  if (header ~ /^(R_ext\/(BLAS|Lapack|RS)|Rconfig)\.h$/ && from == "backend/host") return 1
  if (header ~ /^R/) return from == "bindings"
  if (header ~ /^(cub|cuda|cufft|curand|cusolver|cusparse|nv|thrust)/) return from == "backend/cuda"
  if (header ~ /^CL\//) return from == "backend/host"
  return 1
}

/^ *# *include/ {
  file = FILENAME
  sub(/^(src|inst\/include)\//, "", file)
  split($0, piece, /["<>]/)
  header = piece[2]
  if ($0 ~ /include *"/) {
    allowed = header !~ /\.\./ && own_header_allowed(layer(file), layer(header))
  } else {
    allowed = library_header_allowed(layer(file), header)
  }
  if (!allowed) {
    print FILENAME ":" FNR ": the " layer(file) " layer may not include " header
    failed = 1
  }
}

END { exit failed }
