package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// maxInputBytes leaves room for indenting the largest manifests.
const maxInputBytes = 512 << 20

func init() { commands = append(commands, inputCommand) }

func inputCommand() *cobra.Command {
	var sync syncFlags
	var schema bool
	var configFile string
	cmd := &cobra.Command{
		Use:   "input -f FILE|DIR|-",
		Short: "Print the facts that rules see, for check --input to replay",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if schema {
				_, err := cmd.OutOrStdout().Write(policies.InputSchema())
				return err
			}
			var settings compat.Config
			var err error
			if configFile != "" {
				if settings, err = compat.ReadConfig(configFile); err != nil {
					return err
				}
			}
			config, request, err := sync.read(cmd)
			if err != nil {
				return err
			}
			var done func()
			request.Progress, done = progress(cmd.ErrOrStderr())
			input, err := compat.Gather(cmd.Context(), config, request)
			if done(); err != nil {
				return err
			}
			if input, err = settings.Redact(input); err != nil {
				return err
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(input)
		},
	}
	sync.add(cmd.Flags())
	cmd.Flags().StringVar(&configFile, "config", "", "check's file of settings, whose sensitiveFields are hidden here too")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the input's JSON Schema instead")
	return cmd
}

func replay(cmd *cobra.Command, path string, policy compat.Policy) (*compat.Report, error) {
	var content []byte
	var err error
	if path == "-" {
		path = "stdin"
		content, err = text.Read(path, cmd.InOrStdin(), maxInputBytes)
	} else {
		content, err = text.ReadFile(path, maxInputBytes)
	}
	if err != nil {
		return nil, err
	}
	var input policies.Input
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	switch err = decoder.Decode(&input); {
	case err != nil:
	case decoder.More():
		err = errors.New("more follows the first JSON value")
	case input.Manifests == nil && input.Resources == nil && input.CRDs == nil:
		err = errors.New("it has no manifests, resources or crds")
	default:
		return compat.Judge(cmd.Context(), &input, policy)
	}
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(content[:min(int(syntax.Offset), len(content))], []byte("\n")))
	}
	return nil, fmt.Errorf("%s: not what `glassgate-compat input` prints: %w", path, err)
}
