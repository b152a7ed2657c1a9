// Package install tests the chart, the manual's ways to install and remove it,
// the alerts, and kubectl glassgate doctor. Installing changes a whole cluster,
// so each test that does has its own.
package install
