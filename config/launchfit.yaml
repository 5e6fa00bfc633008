# Launchfit's options, each at its default. Relative paths start from this file's folder.
# A variable such as LAUNCHFIT_OUTPUT_FILE overrides the key of the same name.

# Profiles to serve: a path or a list of paths, each a file or a folder. Later ones win.
KernelSizeInput: []

# Whether finalize() saves the sizes, and the profile that it merges them into.
OutputSizes: true
# OutputFile: sizes.json    # unset, it is sizes.json in the working folder

# Makes can_use_cooperative_groups() false.
OverrideCooperativeGroups: false

# What should_use_minimal_kernel_sizes() returns.
UseMinimalKernelSizes: false

# Picks the usage band: activity (this process's threads), nvml (other processes) or a percentage.
Usage: activity

# Improves sizes from the program's own launches, and saves them in OutputFile as they settle.
Learn: false

# The percentage of the job's time that learning may lose. 100 is no limit.
LearnBudget: 3

# Limits for kernels whose source you cannot edit. Put a line under it for each, such as
#   Clustering[2]: {max_grid: 1024, power_of_two_blocks: true}
#   Moments[*]: {learn: false}
KernelLimits:

# The same answers in every process at any load, and nothing written.
Frozen: false

# Warnings about files and unknown kernels become exceptions.
Strict: false

# Lets a GPU borrow another's entries, as in {NVIDIA H200: NVIDIA H100 80GB HBM3}.
DeviceAliases: {}

# info, warning, error or off.
LogLevel: warning
