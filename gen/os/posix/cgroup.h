// The CPU quota of a Linux control group, version 1 or 2.
#ifndef SPVGEN_OS_CGROUP_H
#define SPVGEN_OS_CGROUP_H

// `membership` is /proc/self/cgroup and `root` is /sys/fs/cgroup, except in tests. Returns the
// tightest quota of the group and its parents in CPUs, rounded up, or UINT_MAX if there is none.
unsigned cgroup_cpu_limit(const char *membership, const char *root);

#endif
