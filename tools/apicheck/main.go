// Command apicheck fails if a module's exported API is incompatible with that of a release.
//
//	apicheck MODULE          prints the API of the module in that folder
//	apicheck MODULE FILE     compares it with one that was printed earlier
//
// Plain apidiff takes a type that has moved behind an alias for another type,
// and then stops comparing its members. So each side is first printed as one
// package, in which it no longer matters where a type is declared.
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 && len(args) != 2 {
		return errors.New("usage: apicheck MODULE [FILE]")
	}
	current, err := printAPI(args[0])
	if err != nil {
		return err
	}
	if len(args) == 1 {
		_, err := os.Stdout.Write(current)
		return err
	}
	released, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	added, broken, err := compare(args[0], released, current)
	if err != nil {
		return err
	}
	for _, change := range added {
		fmt.Println("compatible:", change)
	}
	for _, change := range broken {
		fmt.Println("INCOMPATIBLE:", change)
	}
	if len(broken) > 0 {
		return errors.New("the API is incompatible with the release: keep the old names working, by aliases or wrappers")
	}
	return nil
}
