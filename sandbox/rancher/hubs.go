package rancher

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/paddock/paddock/internal/render/boot"
	"github.com/paddock/paddock/sandbox/awsfront"
)

// recheckAfter is how long a hub lookup is cached, so that a burst of calls searches the AWS stand-in only once.
const recheckAfter = time.Second

// hub is a Paddock hub that has answered.
type hub struct {
	rancher *Rancher
	// volumes are the EBS volumes that have held its data. Servers with none of them form a new hub, unless they restore it.
	volumes []string
	// started lists the instances that have read the manifests, which each does when it starts.
	started []string
	checked time.Time
}

// hubServer is a healthy server of a hub.
type hubServer struct {
	awsfront.Server
	config boot.Config
}

func (s *Server) findHub(host string) (*Rancher, error) {
	known := s.hubs[host]
	if known != nil && time.Since(known.checked) < recheckAfter {
		return known.rancher, nil
	}
	servers, err := s.healthyServers(host)
	if err != nil {
		return nil, err
	}
	if err := resolve(s.aws.In(servers[0].Account), servers[0].config.Region, host); err != nil {
		return nil, err
	}
	// A restore brings back all the data, as if its snapshot had just been taken.
	hasData := func(m hubServer) bool {
		return m.config.Restore != "" || slices.Contains(known.volumes, m.config.VolumeID)
	}
	if known == nil || !slices.ContainsFunc(servers, hasData) {
		known = &hub{}
	}
	for _, server := range servers {
		if !slices.Contains(known.started, server.InstanceID) {
			if err := s.startOn(known, server); err != nil {
				return nil, fmt.Errorf("%s: %w", server.Name, err)
			}
		}
	}
	known.checked = time.Now()
	s.hubs[host] = known
	return known.rancher, nil
}

func (s *Server) healthyServers(host string) ([]hubServer, error) {
	all, err := s.aws.Servers()
	if err != nil {
		return nil, err
	}
	var healthy []hubServer
	for _, server := range all {
		// A server whose health report was deleted keeps serving (make_round in server.py).
		reported := strings.HasSuffix(server.Record, " "+server.InstanceID) || server.Record == "" && server.State == "InService"
		if server.InstanceID == "" || !reported {
			continue
		}
		var config boot.Config
		if err := json.Unmarshal(server.Config, &config); err != nil {
			return nil, err
		}
		if config.Hub != nil && config.Hub.RancherHost == host {
			healthy = append(healthy, hubServer{server, config})
		}
	}
	if len(healthy) == 0 {
		return nil, errors.New("no hub with that name has a healthy server")
	}
	return healthy, nil
}

// resolve looks for the name in every hosted zone of the hub's account, even private ones, as a user on a VPN would.
func resolve(aws *awsfront.Front, region, host string) error {
	var zones struct{ HostedZones []struct{ ID, Name string } }
	if err := aws.Do(region, "route53:ListHostedZones", nil, &zones); err != nil {
		return err
	}
	for _, zone := range zones.HostedZones {
		if !strings.HasSuffix("."+host+".", "."+zone.Name) {
			continue
		}
		var records struct{ ResourceRecordSets []struct{ Name, Type string } }
		if err := aws.Do(region, "route53:ListResourceRecordSets", fields{"HostedZoneId": zone.ID}, &records); err != nil {
			return err
		}
		for _, record := range records.ResourceRecordSets {
			if strings.TrimSuffix(record.Name, ".") == host && (record.Type == "A" || record.Type == "CNAME") {
				return nil
			}
		}
	}
	return errors.New("the name has no DNS record")
}

// startOn installs or upgrades Rancher from the manifests that a new instance finds in the hub's secret. Helm refuses a
// Kubernetes version that is newer than kubeVersion in chart/Chart.yaml.
func (s *Server) startOn(h *hub, server hubServer) error {
	var stored struct{ SecretString string }
	if err := s.aws.In(server.Account).Do(server.config.Region, "secretsmanager:GetSecretValue", fields{"SecretId": server.config.Secret}, &stored); err != nil {
		return err
	}
	var secret boot.Secret
	if err := json.Unmarshal([]byte(stored.SecretString), &secret); err != nil {
		return err
	}
	installed, err := install(secret.Manifests, s.public)
	if err != nil {
		return err
	}
	if installed.host != server.config.Hub.RancherHost {
		return fmt.Errorf("the chart's hostname is %q", installed.host)
	}
	if !supports(installed.version, server.config.Hub.RKE2Version) {
		return fmt.Errorf("the chart of Rancher %s does not run on %s", installed.version, server.config.Hub.RKE2Version)
	}
	installed.account = server.Account
	if installed.profile, err = s.profileOf(server); err != nil {
		return err
	}
	if h.rancher == nil {
		h.rancher = newRancher(s, installed)
	}
	h.rancher.installed.Store(&installed)
	h.volumes, h.started = append(h.volumes, server.config.VolumeID), append(h.started, server.InstanceID)
	return nil
}

// profileOf returns the instance profile that a pod on the server can use. A pod needs an IMDSv2 hop limit of 2.
func (s *Server) profileOf(server hubServer) (string, error) {
	var found struct {
		Reservations []struct {
			Instances []struct {
				IamInstanceProfile struct{ Arn string }
				MetadataOptions    struct{ HTTPPutResponseHopLimit int }
			}
		}
	}
	if err := s.aws.In(server.Account).Do(server.config.Region, "ec2:DescribeInstances", fields{"InstanceIds": []string{server.InstanceID}}, &found); err != nil {
		return "", err
	}
	instance := found.Reservations[0].Instances[0]
	if instance.MetadataOptions.HTTPPutResponseHopLimit < 2 || instance.IamInstanceProfile.Arn == "" {
		return "", nil
	}
	return path.Base(instance.IamInstanceProfile.Arn), nil
}
