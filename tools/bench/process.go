package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// process is a server under measurement, with any children it has.
type process struct {
	pid    int
	log    string
	exited chan struct{}
}

// launch starts a program in dir. The user's own settings are kept from it,
// since they could name a real database or a paid judge.
func launch(dir string, env []string, program string, args ...string) (*process, error) {
	log, err := os.Create(filepath.Join(dir, "server.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		prefix, _, _ := strings.Cut(setting, "_")
		return slices.Contains([]string{"EVALUATOR", "OTEL", "OPENAI", "PHOENIX", "MLFLOW"}, prefix)
	}), env...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: cmd.Process.Pid, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its log says why
		close(p.exited)
	}()
	return p, nil
}

// await polls until done, and gives up if the process exits.
func (p *process) await(ctx context.Context, interval time.Duration, done func() (bool, error)) error {
	return poll(ctx, interval, func() (bool, error) {
		select {
		case <-p.exited:
			log, _ := os.ReadFile(p.log)
			return false, fmt.Errorf("the server exited:\n%s", log[max(len(log)-2000, 0):])
		default:
			return done()
		}
	})
}

func (p *process) kill() {
	_ = syscall.Kill(-p.pid, syscall.SIGKILL) // it may have exited already
	<-p.exited
}

// peakMemory is the most that the process itself has had resident.
func (p *process) peakMemory() (uint64, error) {
	proc, err := procfs.NewProc(p.pid)
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return status.VmHWM, err
}

// family lists a process and its descendants.
func family(pid int) ([]procfs.ProcStat, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var members []procfs.ProcStat
	children := map[int][]procfs.ProcStat{}
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil { // else it has just exited
			children[stat.PPID] = append(children[stat.PPID], stat)
			if stat.PID == pid {
				members = append(members, stat)
			}
		}
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("process %d has exited", pid)
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].PID]...)
	}
	return members, nil
}

// familyCPU is the CPU seconds of a process and all its descendants, living or dead, but one.
func familyCPU(pid, except int) (float64, error) {
	const ticksPerSecond = 100
	members, err := family(pid)
	var seconds float64
	for _, m := range members {
		if m.PID != except {
			seconds += m.CPUTime() + float64(m.CUTime+m.CSTime)/ticksPerSecond
		}
	}
	return seconds, err
}

// familyMemory is what a process and its descendants have resident now, counting shared pages once.
func familyMemory(pid int) (uint64, error) {
	members, err := family(pid)
	var bytes uint64
	for _, m := range members {
		if proc, err := procfs.NewProc(m.PID); err == nil {
			rollup, _ := proc.ProcSMapsRollup() // zero if it has just exited
			bytes += rollup.Pss
		}
	}
	return bytes, err
}

func ownCPU() (float64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(), err
}
