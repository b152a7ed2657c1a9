package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // The flag is misspelt.
	}
}

// completeDebts offers the objects that owe something, as KIND/NAME.
func (s *session) completeDebts(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var debts v1alpha1.DebtList
	var objects []string
	if len(args) == 0 && s.listQuietly(cmd.Context(), &debts) {
		for i := range debts.Items {
			if owes(&debts.Items[i]) {
				objects = append(objects, debts.Items[i].Spec.Object.String())
			}
		}
	}
	return offer(objects, typed)
}

func (s *session) completeNamespaces(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var namespaces corev1.NamespaceList
	var names []string
	if s.listQuietly(cmd.Context(), &namespaces) {
		for _, namespace := range namespaces.Items {
			names = append(names, namespace.Name)
		}
	}
	return offer(names, typed)
}

func (s *session) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, err := s.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return offer(nil, typed)
	}
	return offer(slices.Collect(maps.Keys(config.Contexts)), typed)
}

// listQuietly lists for a completion, which has nowhere to show an error.
func (s *session) listQuietly(ctx context.Context, list client.ObjectList) bool {
	*s.flags.Timeout = completionTimeout.String()
	namespace, err := s.namespace()
	if err != nil {
		return false
	}
	c, err := s.client()
	return err == nil && c.List(ctx, list, client.InNamespace(namespace)) == nil
}

func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, typed) || printable(word) != word
	})
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}

// outputFlag adds -o, whose default is the first format. The command fails on any other than these.
func outputFlag(cmd *cobra.Command, formats ...string) *string {
	last := len(formats) - 1
	choices := strings.Join(formats[:last], ", ") + " or " + formats[last]
	output := cmd.Flags().StringP("output", "o", formats[0], "The format: "+choices)
	completeFlag(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains(formats, *output) {
			return fmt.Errorf("-o is %q: use %s", *output, choices)
		}
		return nil
	}
	return output
}
