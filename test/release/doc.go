// Package release tests that today's code keeps the promises of earlier
// releases: their exported Go API still compiles, and the records that they
// stored open whole, hold and settle.
//
// Each release has a folder in testdata, which that release's own code wrote,
// so the tests need neither Git's history nor a network. To add a release, run
// this at its commit, and commit the new folder:
//
//	go test -tags kustomize_disable_go_plugin_support ./test/release -run TestRecord -release NAME
//
// Never edit such a folder. To cover a new kind of record, add a story: the
// releases that were recorded without it leave it out.
package release
