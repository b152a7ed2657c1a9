package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/glassgate/glassgate/internal/version"
)

// images writes each image as an OCI layout with all platforms, and as an
// archive for each platform. With a repository it pushes them too.
func (r *release) images(ctx context.Context, tag string) error {
	tags, err := r.destinations(tag)
	if err != nil {
		return err
	}
	if err := r.clear(); err != nil {
		return err
	}
	variants := map[string][]mutate.IndexAddendum{}
	for _, p := range r.platforms {
		files, err := r.gather(ctx, p)
		if err != nil {
			return err
		}
		for _, i := range images {
			built, err := assemble(i, p, files)
			if err != nil {
				return fmt.Errorf("assembling %s for %s: %w", i.name, p, err)
			}
			archive := filepath.Join(r.out, fmt.Sprintf("%s_%s_%s.tar", i.name, p.os, p.arch))
			if err := tarball.WriteToFile(archive, tags[i.name], built); err != nil {
				return err
			}
			variants[i.name] = append(variants[i.name], mutate.IndexAddendum{
				Add: built, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}},
			})
		}
	}
	for _, i := range images {
		index := mutate.AppendManifests(mutate.IndexMediaType(empty.Index, types.OCIImageIndex), variants[i.name]...)
		if err := r.publish(ctx, i, tags[i.name], index); err != nil {
			return err
		}
	}
	if r.repository == "" {
		r.say("Nothing was pushed. To push: make images REPOSITORY=HOST/PATH")
	}
	return nil
}

// destinations names the images, and finds out before the long build whether they can be pushed.
func (r *release) destinations(tag string) (map[string]name.Tag, error) {
	tags := map[string]name.Tag{}
	for _, i := range images {
		reference, err := r.tagOf(i, tag)
		if err != nil {
			return nil, err
		}
		if r.repository != "" {
			if err := remote.CheckPushPermission(reference, authn.DefaultKeychain, remote.DefaultTransport); err != nil {
				return nil, fmt.Errorf("cannot push to %s (credentials are those of `docker login`): %w", reference.Context(), err)
			}
		}
		tags[i.name] = reference
	}
	return tags, nil
}

func (r *release) tagOf(i image, tag string) (name.Tag, error) {
	// Strict, so that a name with no host is not taken for one on Docker Hub.
	reference, err := name.NewTag(cmp.Or(r.repository, version.PlaceholderRepository)+"/"+i.name+":"+tag, name.StrictValidation)
	if err != nil {
		err = fmt.Errorf("the repository must look like %s, and the tag like %s: %w", version.PlaceholderRepository, version.Release, err)
	}
	return reference, err
}

func (r *release) publish(ctx context.Context, i image, tag name.Tag, index v1.ImageIndex) error {
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	folder, err := layout.Write(filepath.Join(r.out, i.name), empty.Index)
	if err != nil {
		return err
	}
	if err := folder.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": tag.TagStr()})); err != nil {
		return err
	}
	r.say("Wrote %s (%s)", folder, digest)
	if r.repository == "" {
		return nil
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	r.say("Pushed %s@%s", tag, digest)
	return nil
}

func assemble(i image, p platform, files contents) (v1.Image, error) {
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: p.os, Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       fmt.Sprintf("%[1]d:%[1]d", user),
			Entrypoint: []string{i.command},
			Cmd:        i.args,
			Env:        []string{"PATH=/usr/local/bin:/usr/bin", "HOME=/tmp"},
			WorkingDir: "/",
			Labels: map[string]string{
				"org.opencontainers.image.title":       i.name,
				"org.opencontainers.image.description": i.description,
				"org.opencontainers.image.version":     version.Release,
				"org.opencontainers.image.source":      homepage,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	built = mutate.ConfigMediaType(mutate.MediaType(built, types.OCIManifestSchema1), types.OCIConfigJSON)
	shared := []string{"/tmp"}
	for _, tree := range files.layers(i) {
		archive, err := pack(tree, shared...)
		if err != nil {
			return nil, err
		}
		shared = nil
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
		layer, err := tarball.LayerFromOpener(open,
			tarball.WithMediaType(types.OCILayer), tarball.WithCompressionLevel(gzip.DefaultCompression), tarball.WithCompressedCaching)
		if err != nil {
			return nil, err
		}
		if built, err = mutate.AppendLayers(built, layer); err != nil {
			return nil, err
		}
	}
	return built, nil
}
