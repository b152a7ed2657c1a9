package main

import (
	"context"
	"os"

	"github.com/glassgate/glassgate/hack/toolset"
)

const hookSetupFile = "manifests/hook/setup/templates/_hook-setup.tpl"

// hookSetup gives the main chart a copy of that template. A dependency would need building, and a link does not survive a copy.
func hookSetup(context.Context, *toolset.Set) (files, error) {
	template, err := os.ReadFile(hookSetupFile)
	header := "{{/* Generated from " + hookSetupFile + " by `make generate`. DO NOT EDIT. */}}\n"
	return files{"manifests/chart/templates/_hook-setup.tpl": header + string(template)}, err
}
