package runtime

import _ "unsafe"

// Any program that reads a GODEBUG setting can register its counter. Upstream builds the table of all metrics for that,
// and so links the code of each. Here the counter waits until something reads metrics.

//gantry:rename initMetrics initBuiltInMetrics

type settingCounter struct {
	name string
	read metricReader
}

// Under metricsLock.
var newSettingCounters []settingCounter

//go:linkname godebug_registerMetric internal/godebug.registerMetric
func godebug_registerMetric(name string, read func() uint64) {
	metricsLock()
	newSettingCounters = append(newSettingCounters, settingCounter{name, read})
	metricsUnlock()
}

func initMetrics() {
	initBuiltInMetrics()
	for _, counter := range newSettingCounters {
		metrics[counter.name] = metricData{compute: counter.read.compute}
	}
	newSettingCounters = nil
}
