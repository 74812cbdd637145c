withr::local_envvar(R_USER_CACHE_DIR = tempfile("cache"), .local_envir = teardown_env())

# PoCL would otherwise compile each kernel again for every group size.
withr::local_envvar(
  POCL_CACHE_DIR = tempfile("pocl"), POCL_WORK_GROUP_SPECIALIZATION = "0",
  .local_envir = teardown_env()
)
