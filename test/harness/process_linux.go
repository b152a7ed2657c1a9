package harness

import "syscall"

// dieWithParent covers the ends that run no clean-up: a panic, a test's time-out, kill -9.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
