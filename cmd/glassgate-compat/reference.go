//go:build reference

package main

import "github.com/glassgate/glassgate/internal/reference"

func init() { commands = append(commands, reference.Command) }
