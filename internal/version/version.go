// Package version tells which release a binary is.
package version

import "runtime/debug"

// Release is the version of the source tree. The chart and the images carry it too.
const Release = "0.1.0"

// PlaceholderRepository stands for where the images and charts are, and is no registry.
const PlaceholderRepository = "registry.example/glassgate"

// Repository is where this release was published. Its build sets that.
var Repository = PlaceholderRepository

// String is the release, and the commit where the build recorded one.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return Release + "+" + setting.Value[:min(12, len(setting.Value))]
			}
		}
	}
	return Release
}
