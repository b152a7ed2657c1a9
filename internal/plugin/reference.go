//go:build reference

package plugin

import (
	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/internal/reference"
)

func init() { register(func(*session) *cobra.Command { return reference.Command() }) }
