package accountfile

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	quotatypes "github.com/aws/aws-sdk-go-v2/service/servicequotas/types"

	"github.com/paddock/paddock/internal/cli/awspages"
	"github.com/paddock/paddock/internal/names/tagkey"
	"github.com/paddock/paddock/mocks"
)

func filtersOf(args mocks.Value) (filters []types.Filter) {
	for _, filter := range args.Get("filters").List() {
		filters = append(filters, where(filter.Get("name").Text(), filter.Get("values").Texts()...)...)
	}
	return filters
}

// image keeps only the newest AMI that matches, of the hundreds that a vendor may have published.
func (r *reader) image(ctx context.Context, args mocks.Value) {
	r.require("ec2:DescribeImages", args.String(), func() error {
		namePattern, err := regexp.Compile(args.Get("nameRegex").Text())
		if err != nil {
			return err
		}
		var newest *types.Image
		input := &ec2.DescribeImagesInput{Owners: args.Get("owners").Texts(), Filters: filtersOf(args), IncludeDeprecated: new(args.Get("includeDeprecated").Bool())}
		err = awspages.Each(ctx, ec2.NewDescribeImagesPaginator(r.ec2, input), func(page *ec2.DescribeImagesOutput) {
			for _, image := range page.Images {
				if namePattern.MatchString(aws.ToString(image.Name)) && (newest == nil || aws.ToString(image.CreationDate) > aws.ToString(newest.CreationDate)) {
					newest = &image
				}
			}
		})
		if newest != nil {
			r.file.Images.put(newest.ImageId, *newest)
		}
		return err
	})
}

func (r *reader) instanceType(ctx context.Context, args mocks.Value) {
	name := args.Get("instanceType").Text()
	r.require("ec2:DescribeInstanceTypes", name, func() error {
		input := &ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{types.InstanceType(name)}}
		return unless("InvalidInstanceType", awspages.Each(ctx, ec2.NewDescribeInstanceTypesPaginator(r.ec2, input), func(page *ec2.DescribeInstanceTypesOutput) {
			for _, found := range page.InstanceTypes {
				kept := types.InstanceTypeInfo{
					InstanceType: found.InstanceType, Hypervisor: found.Hypervisor, SupportedUsageClasses: found.SupportedUsageClasses,
					ProcessorInfo: found.ProcessorInfo, VCpuInfo: found.VCpuInfo, MemoryInfo: found.MemoryInfo, GpuInfo: found.GpuInfo,
				}
				if found.NetworkInfo != nil {
					kept.NetworkInfo = &types.NetworkInfo{EnaSupport: found.NetworkInfo.EnaSupport}
				}
				r.file.InstanceTypes.put(&name, kept)
			}
		}))
	})
}

func (r *reader) offerings(ctx context.Context, args mocks.Value) {
	r.require("ec2:DescribeInstanceTypeOfferings", args.String(), func() error {
		input := &ec2.DescribeInstanceTypeOfferingsInput{LocationType: types.LocationType(args.Get("locationType").Text()), Filters: filtersOf(args)}
		return awspages.Each(ctx, ec2.NewDescribeInstanceTypeOfferingsPaginator(r.ec2, input), func(page *ec2.DescribeInstanceTypeOfferingsOutput) {
			for _, offering := range page.InstanceTypeOfferings {
				r.file.InstanceTypeOfferings.put(new(string(offering.InstanceType)+" "+aws.ToString(offering.Location)), offering)
			}
		})
	})
}

// foreignNodes reads the instances by which another tool's cluster holds a cluster ID. Paddock's own clusters have claims instead.
func (r *reader) foreignNodes(ctx context.Context, args mocks.Value) {
	filters := filtersOf(args)
	if len(filters) != 1 || aws.ToString(filters[0].Name) != "tag-key" {
		return
	}
	r.require("ec2:DescribeInstances", args.String(), func() error {
		input := &ec2.DescribeInstancesInput{Filters: append(filters, where("instance-state-name", args.Get("instanceStateNames").Texts()...)...)}
		return awspages.Each(ctx, ec2.NewDescribeInstancesPaginator(r.ec2, input), func(page *ec2.DescribeInstancesOutput) {
			for _, reservation := range page.Reservations {
				for _, instance := range reservation.Instances {
					r.addUnlessPaddocks(instance)
				}
			}
		})
	})
}

func (r *reader) addUnlessPaddocks(instance types.Instance) {
	if slices.ContainsFunc(instance.Tags, func(tag types.Tag) bool { return aws.ToString(tag.Key) == tagkey.Environment }) {
		return
	}
	tags := slices.DeleteFunc(instance.Tags, func(tag types.Tag) bool { return !strings.HasPrefix(aws.ToString(tag.Key), tagkey.KubernetesPrefix) })
	r.file.Reservations.put(instance.InstanceId, types.Reservation{Instances: []types.Instance{{InstanceId: instance.InstanceId, State: instance.State, Tags: tags}}})
}

// quota falls back on AWS's default, since Service Quotas has no value for a quota that was never applied to the account.
func (r *reader) quota(ctx context.Context, args mocks.Value) {
	const topic = "the vCPU quotas"
	service, code := args.Get("serviceCode").Text(), args.Get("quotaCode").Text()
	client := servicequotas.NewFromConfig(r.config)
	keep := func(quota *quotatypes.ServiceQuota) {
		r.file.Quotas.put(&code, quotatypes.ServiceQuota{ServiceCode: &service, QuotaCode: &code, QuotaName: quota.QuotaName, Value: quota.Value})
	}
	r.attempt("servicequotas:GetServiceQuota", code, topic, func() error {
		applied, err := client.GetServiceQuota(ctx, &servicequotas.GetServiceQuotaInput{ServiceCode: &service, QuotaCode: &code})
		if err == nil && applied.Quota != nil && applied.Quota.Value != nil {
			keep(applied.Quota)
			return nil
		}
		if err = unless("NoSuchResourceException", err); err != nil {
			return err
		}
		r.attempt("servicequotas:GetAWSDefaultServiceQuota", code, topic, func() error {
			usual, err := client.GetAWSDefaultServiceQuota(ctx, &servicequotas.GetAWSDefaultServiceQuotaInput{ServiceCode: &service, QuotaCode: &code})
			if err == nil && usual.Quota != nil && usual.Quota.Value != nil {
				keep(usual.Quota)
			}
			return err
		})
		return nil
	})
}
