package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/metrics"
	"slices"
	"strings"
	"time"
)

const (
	burstClients, burstRequests = 1000, 5
	rest                        = time.Second
)

// soak sends bursts to each service in turn, so that all see the same machine. For each it prints the median of its
// resident KiB at rest, its peak, the 99.9th percentile in microseconds, and its longest pause in microseconds.
func soak(length time.Duration, programs []string) {
	var services []*service
	for _, program := range programs {
		services = append(services, start(program))
	}
	latencies, resident := make([][]time.Duration, len(services)), make([][]int, len(services))
	for end := time.Now().Add(length); time.Now().Before(end); {
		for i, service := range services {
			latencies[i] = append(latencies[i], service.send(burstClients, burstRequests)...)
			time.Sleep(rest)
			resident[i] = append(resident[i], service.residentKiB())
		}
	}
	for i, service := range services {
		response, err := http.Get(service.url)
		check(err)
		pause, err := io.ReadAll(response.Body)
		check(err)
		slices.Sort(latencies[i])
		slices.Sort(resident[i])
		tail := latencies[i][len(latencies[i])*999/1000]
		fmt.Println(resident[i][len(resident[i])/2], service.stop(), tail.Microseconds(), string(pause))
	}
}

func (s *service) residentKiB() (size int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.command.Process.Pid))
	check(err)
	_, field, _ := strings.Cut(string(status), "VmRSS:")
	_, err = fmt.Sscan(field, &size)
	check(err)
	return size
}

// reportPause gives the lower bound of the longest time for which the collector has stopped the world.
func reportPause(w http.ResponseWriter, _ *http.Request) {
	samples := []metrics.Sample{{Name: "/sched/pauses/total/gc:seconds"}}
	metrics.Read(samples)
	histogram, longest := samples[0].Value.Float64Histogram(), 0.0
	for i, count := range histogram.Counts {
		if count != 0 {
			longest = histogram.Buckets[i]
		}
	}
	fmt.Fprint(w, int(longest*1e6))
}
