package render

import (
	"strings"

	"k8s.io/client-go/discovery"
)

// Cluster is what a chart can ask about the cluster.
type Cluster struct {
	Version     string
	APIVersions []string
}

// Discover asks a cluster what Argo CD tells Helm of it.
func Discover(client discovery.DiscoveryInterface) (Cluster, error) {
	version, err := client.ServerVersion()
	if err != nil {
		return Cluster{}, err
	}
	// A vendor's suffix would make it a pre-release, which most constraints exclude.
	cluster := Cluster{Version: strings.FieldsFunc(version.GitVersion+"-0", func(c rune) bool { return c == '-' || c == '+' })[0]}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return Cluster{}, err
	}
	for _, list := range lists {
		cluster.APIVersions = append(cluster.APIVersions, list.GroupVersion)
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				cluster.APIVersions = append(cluster.APIVersions, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	return cluster, nil
}
