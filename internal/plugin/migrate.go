package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/internal/plugin/migrate"
	"github.com/glassgate/glassgate/internal/text"
)

func init() { register(migrateCommand) }

func migrateCommand(s *session) *cobra.Command {
	var yes bool
	options := migrate.Options{Now: s.now, Progress: s.migrationProgress()}
	cmd := &cobra.Command{
		Use:   "migrate CRD",
		Short: "Store a CRD's objects at its storage version, so that other versions can be dropped",
		Long: `Rewrites every object of a CRD at its storage version, moves managedFields there
too, and then trims status.storedVersions. It refuses if a rewrite would lose
data. It is safe to stop, and to run again.`,
		Example: `  kubectl glassgate migrate widgets.example.com        # show the plan
  kubectl glassgate migrate widgets.example.com --yes  # carry it out`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("name one CRD, such as widgets.example.com")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !(options.Rate > 0) {
				return errors.New("--rate must be more than 0")
			}
			if cmd.Flags().Changed("namespace") {
				return errors.New("a migration covers every namespace: leave out --namespace")
			}
			// As `kubectl get crds -o name` and the gate's reports give it.
			name := args[0][strings.LastIndex(args[0], "/")+1:]
			err := s.migrate(cmd.Context(), name, options, yes)
			switch {
			case errors.As(err, new(migrate.Refusal)):
				return wanting("%v", err)
			case errors.Is(err, context.Canceled):
				return errors.New("stopped before the end: nothing is lost, and it is safe to run this again")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "Carry out the plan. Without it nothing is changed")
	cmd.Flags().Float32Var(&options.Rate, "rate", 50, "The most writes a second")
	return cmd
}

func (s *session) migrate(ctx context.Context, name string, options migrate.Options, yes bool) error {
	config, err := s.restConfig()
	if err != nil {
		return err
	}
	migration, err := migrate.Open(ctx, config, name, options)
	if err != nil {
		return err
	}
	plan, err := migration.Plan(ctx)
	if err != nil {
		return err
	}
	s.printPlan(name, plan, options.Rate)
	if len(plan.Lost) > 0 {
		s.printTally("Objects would lose these fields, which "+plan.Storage+" has no place for:", plan.Lost)
		return wanting("a rewrite would lose data, so nothing was changed. Add the fields to %[1]s, or apply those objects at %[1]s with the values moved or given up", plan.Storage)
	}
	if !yes {
		s.printf("Nothing was changed. To carry this out:\n  %s\n", s.suggest("", "migrate", name, "--yes"))
		return nil
	}
	result, err := migration.Run(ctx, plan)
	for _, failure := range result.Failures {
		s.printf("Not rewritten: %s\n", text.Line(failure.Error()))
	}
	s.printTally("Warning: these fields have no owner in managedFields now:", result.Untraced)
	if err != nil {
		return err
	}
	s.printf("Done: %d rewritten, and status.storedVersions is [%s].\n", result.Rewritten, plan.Storage)
	s.printTally("Warning: these managers still write at other versions. Move them to "+plan.Storage+" and run this again before you drop those:", result.Writers)
	return nil
}

func (s *session) printPlan(name string, plan *migrate.Plan, rate float32) {
	duration := time.Duration(float32(plan.Objects)/rate+1) * time.Second
	s.printf("Plan for %s:\n", text.Line(name))
	s.printf("1. Rewrite every object at %s: there are %d, which takes about %s.\n", plan.Storage, plan.Objects, duration)
	if len(plan.Managers) == 0 {
		s.printf("2. Leave managedFields, which name no other version.\n")
	}
	s.printTally("2. Move these managers in managedFields to "+plan.Storage+", with the fields that they own:", plan.Managers)
	if len(plan.Stored) == 1 {
		s.printf("3. Leave status.storedVersions, which is %v.\n", plan.Stored)
	} else {
		s.printf("3. Trim status.storedVersions from %v to [%s].\n", plan.Stored, plan.Storage)
	}
	s.printTally("Warning: these fields of status will be dropped:", plan.StatusLost)
	if len(plan.Hidden) > 0 && plan.Objects > 0 {
		s.printf("Warning: values that only %s can show were not checked. To check them, serve it first.\n", strings.Join(plan.Hidden, " or "))
	}
}

func (s *session) printTally(title string, tally migrate.Tally) {
	if len(tally) > 0 {
		s.printf("%s\n", title)
	}
	for _, heading := range slices.Sorted(maps.Keys(tally)) {
		count := tally[heading]
		names := strings.Join(count.Names, ", ")
		if more := count.Total - len(count.Names); more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		s.printf("   %s: %s\n", text.Line(heading), names)
	}
}

// migrationProgress prints a line every two seconds at most.
func (s *session) migrationProgress() func(step string, done, total int) {
	last := time.Now()
	return func(step string, done, total int) {
		if time.Since(last) < 2*time.Second {
			return
		}
		last = time.Now()
		if total == 0 {
			_, _ = fmt.Fprintf(s.ErrOut, "%s: %d objects\n", step, done)
		} else {
			_, _ = fmt.Fprintf(s.ErrOut, "%s: %d of %d objects\n", step, done, max(done, total))
		}
	}
}
