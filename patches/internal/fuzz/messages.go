package fuzz

import (
	"context"
	"encoding/binary"
)

// Between the coordinator and a worker, counters travel as their words that are not zero, each after its place.

func pack(counters []byte) []byte {
	if len(counters) == 0 {
		return counters
	}
	// One byte tells no edge from no counters.
	packed := []byte{0}
	for _, place := range taken(counters) {
		packed = binary.LittleEndian.AppendUint16(packed, place)
		packed = binary.LittleEndian.AppendUint64(packed, wordsOf(counters)[place])
	}
	return packed
}

func unpack(packed []byte) []byte {
	if len(packed) == 0 {
		return packed
	}
	counters := make([]byte, len(edgeCounters))
	for rest := packed[1:]; len(rest) > 0; rest = rest[10:] {
		wordsOf(counters)[binary.LittleEndian.Uint16(rest)] = binary.LittleEndian.Uint64(rest[2:])
	}
	return counters
}

//gantry:rename (*workerClient).callLocked callPacked
//gantry:rename (*workerServer).fuzz fuzzUnpacked
//gantry:rename (*workerServer).minimize minimizeUnpacked

func (wc *workerClient) callLocked(ctx context.Context, request call, response any) error {
	switch response := response.(type) {
	case *fuzzResponse:
		args := *request.Fuzz
		wc.m.selectWords(args.CoverageData)
		args.CoverageData, request.Fuzz = pack(args.CoverageData), &args
		defer func() { response.CoverageData = unpack(response.CoverageData) }()
	case *minimizeResponse:
		args := *request.Minimize
		args.KeepCoverage, request.Minimize = pack(args.KeepCoverage), &args
		// The caller uses one response for several requests.
		response.CoverageData = nil
		defer func() { response.CoverageData = unpack(response.CoverageData) }()
	}
	return wc.callPacked(ctx, request, response)
}

func (ws *workerServer) fuzz(ctx context.Context, args fuzzArgs) fuzzResponse {
	args.CoverageData = unpack(args.CoverageData)
	ws.m.selectWords(args.CoverageData)
	response := ws.fuzzUnpacked(ctx, args)
	response.CoverageData = pack(response.CoverageData)
	return response
}

func (ws *workerServer) minimize(ctx context.Context, args minimizeArgs) minimizeResponse {
	args.KeepCoverage = unpack(args.KeepCoverage)
	response := ws.minimizeUnpacked(ctx, args)
	response.CoverageData = pack(response.CoverageData)
	return response
}
