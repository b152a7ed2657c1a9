// Command release builds what is shipped: the images, the charts, and the files of a release.
// It needs Go, the Go modules and a mirror of Debian, and no container engine.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/glassgate/glassgate/hack/toolset"
	"github.com/glassgate/glassgate/internal/version"
)

const homepage = "https://github.com/glassgate/glassgate"

// release is one run.
type release struct {
	sources
	tools *toolset.Set
	// out is the folder that is written, and replaced if it exists.
	out string
	// repository is empty unless one was named.
	repository string
	platforms  []platform
	progress   io.Writer
}

func (r *release) say(format string, args ...any) { fmt.Fprintf(r.progress, format+"\n", args...) }

// platform is what a program is built for.
type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

func parsePlatforms(names, known []string) ([]platform, error) {
	var platforms []platform
	for _, name := range names {
		system, arch, _ := strings.Cut(strings.TrimSpace(name), "/")
		p := platform{system, arch}
		if !slices.Contains(known, p.String()) {
			return nil, fmt.Errorf("the platform %q is not one of %s", name, strings.Join(known, ", "))
		}
		if !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	if platforms == nil {
		return nil, fmt.Errorf("name a platform: %s", strings.Join(known, ", "))
	}
	return platforms, nil
}

func main() {
	var tag, downloadURL string
	images := command("images", "images", []string{"linux/amd64", "linux/arm64"},
		func(ctx context.Context, r *release) error { return r.images(ctx, tag) })
	images.Flags().StringVar(&tag, "tag", version.Release, "The images' tag")
	dist := command("dist", "release", []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"},
		func(ctx context.Context, r *release) error { return r.dist(ctx, downloadURL) })
	dist.Flags().StringVar(&downloadURL, "download-url", homepage+"/releases/download/v"+version.Release, "Where krew will find the archives")

	charts := command("charts", "charts", []string{"linux/amd64"}, func(ctx context.Context, r *release) error { return r.charts(ctx) })
	_ = charts.Flags().MarkHidden("platforms") // The flag exists.

	root := &cobra.Command{Use: "release", Version: version.Release, SilenceUsage: true}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(images, charts, dist)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func command(name, folder string, known []string, run func(context.Context, *release) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: "Write dist/" + folder, Args: cobra.NoArgs}
	repository := cmd.Flags().String("repository", "", "Where the images go. Their names are added to it")
	names := cmd.Flags().StringSlice("platforms", known, "What to build for")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		platforms, err := parsePlatforms(*names, known)
		if err != nil {
			return err
		}
		tools, err := toolset.New()
		if err != nil {
			return err
		}
		*repository = strings.TrimSuffix(*repository, "/")
		return run(cmd.Context(), &release{
			sources: upstream{tools, *repository}, tools: tools, out: filepath.Join(tools.Root, "dist", folder),
			repository: *repository, platforms: platforms, progress: os.Stdout,
		})
	}
	return cmd
}

// clear empties the output folder, so that nothing of an earlier run is shipped.
func (r *release) clear() error {
	if err := os.RemoveAll(r.out); err != nil {
		return err
	}
	return os.MkdirAll(r.out, 0o755)
}
