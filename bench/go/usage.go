//go:build unix

package main

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// Prints the process's CPU seconds, user and system, on standard error.
func reportUsage() {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	fmt.Fprintln(os.Stderr, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds())
}
