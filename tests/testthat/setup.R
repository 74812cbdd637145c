withr::local_envvar(R_USER_CACHE_DIR = tempfile("cache"), .local_envir = teardown_env())
