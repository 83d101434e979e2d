// Command load puts a JSON service under load on loopback. `load serve` is the service, and `load SERVER` starts
// that program and prints its requests per second, its 99th percentile in microseconds and its peak memory in KiB.
// `load soak DURATION SERVER...` sends bursts for that long.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

const clients, requestsPerClient = 16, 1500

type Order struct {
	Customer string
	Lines    []Line
	Total    float64
}

type Line struct {
	Item     string
	Quantity int
	Price    float64
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func serve() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	fmt.Println("http://" + listener.Addr().String())
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			reportPause(w, r)
			return
		}
		var order Order
		check(json.NewDecoder(r.Body).Decode(&order))
		for _, line := range order.Lines {
			order.Total += float64(line.Quantity) * line.Price
		}
		check(json.NewEncoder(w).Encode(order))
	}))
	io.Copy(io.Discard, os.Stdin)
}

type service struct {
	command *exec.Cmd
	input   io.Closer
	url     string
}

func start(program string) *service {
	command := exec.Command(program, "serve")
	input, err := command.StdinPipe()
	check(err)
	output, err := command.StdoutPipe()
	check(err)
	check(command.Start())
	url, _, err := bufio.NewReader(output).ReadLine()
	check(err)
	return &service{command, input, string(url)}
}

// stop returns the peak memory in KiB.
func (s *service) stop() int64 {
	check(s.input.Close())
	check(s.command.Wait())
	return s.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}

// send returns the time of each request.
func (s *service) send(clients, requestsPerClient int) []time.Duration {
	order := Order{Customer: "Customer 1"}
	for i := range 20 {
		order.Lines = append(order.Lines, Line{fmt.Sprint("item ", i), i, 1.25 * float64(i)})
	}
	body, err := json.Marshal(order)
	check(err)
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: 30 * time.Second}
	defer client.CloseIdleConnections()
	latencies := make([]time.Duration, clients*requestsPerClient)
	var group sync.WaitGroup
	for mine := range slices.Chunk(latencies, requestsPerClient) {
		group.Go(func() {
			for i := range mine {
				sent := time.Now()
				response, err := client.Post(s.url, "application/json", bytes.NewReader(body))
				check(err)
				io.Copy(io.Discard, response.Body)
				response.Body.Close()
				mine[i] = time.Since(sent)
			}
		})
	}
	group.Wait()
	return latencies
}

func main() {
	switch os.Args[1] {
	case "serve":
		serve()
	case "soak":
		length, err := time.ParseDuration(os.Args[2])
		check(err)
		soak(length, os.Args[3:])
	default:
		service, began := start(os.Args[1]), time.Now()
		latencies := service.send(clients, requestsPerClient)
		rate := float64(len(latencies)) / time.Since(began).Seconds()
		slices.Sort(latencies)
		fmt.Println(int(rate), latencies[len(latencies)*99/100].Microseconds(), service.stop())
	}
}
