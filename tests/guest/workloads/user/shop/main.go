// SPDX-License-Identifier: GPL-2.0

// Calls during which Go moves the stack, changes the thread, or unwinds.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"example.org/shop/ledger"
)

//go:noinline
func descend(depth int) int {
	var frame [64]int
	if depth == 1 {
		return 1
	}
	frame[depth%64] = descend(depth - 1)
	return frame[depth%64] + 1
}

//go:noinline
func coldStart() int { return 3 }

//go:noinline
func wanted() {
	for i := 0; i < 100000; i++ {
	}
}

//go:noinline
func unwanted() {
	for i := 0; i < 100000; i++ {
	}
}

//go:noinline
func yields() {
	runtime.Gosched()
	wanted()
}

//go:noinline
func switches() {
	runtime.Gosched()
	time.Sleep(time.Microsecond)
}

//go:noinline
func panics() { panic("out of stock") }

//go:noinline
func recovers() (reason any) {
	defer func() { reason = recover() }()
	panics()
	return nil
}

// Both threads look for work, so one often takes up a goroutine while the other still leaves it.
func handOver() {
	var group sync.WaitGroup

	for i := 0; i < 3; i++ {
		group.Add(1)
		go func() {
			for j := 0; j < 500; j++ {
				switches()
			}
			group.Done()
		}()
	}
	group.Wait()
}

func main() {
	var book ledger.Book
	var group sync.WaitGroup

	if len(os.Args) > 1 {
		handOver()
		return
	}
	for i := 0; i < 7; i++ {
		book.Post(ledger.Add(i, coldStart()))
	}
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			for j := 0; j < 5; j++ {
				yields()
				unwanted()
			}
			group.Done()
		}()
	}
	group.Wait()
	fmt.Println(book.Sum, descend(500), recovers(), ledger.Double(2), ledger.Double(0.5))
}
