// Package cost estimates what a planned stack costs in a month.
package cost

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/paddock/paddock/internal/cli/overview"
)

const hoursPerMonth = 730

// Cents is an amount of money. It prints, also as JSON, in dollars.
type Cents int64

func (c Cents) String() string {
	if c < 0 {
		return "-" + (-c).String()
	}
	return fmt.Sprintf("%d.%02d", c/100, c%100)
}

// MarshalJSON implements json.Marshaler.
func (c Cents) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// Estimate is a stack's monthly cost.
type Estimate struct {
	Currency string `json:"currency"`
	// Region is the region of the prices, which may differ from the stack's.
	Region string `json:"region"`
	// Date is the date of the instance prices, and OtherDate is the date of the other prices.
	Date      string `json:"date"`
	OtherDate string `json:"otherDate"`
	Hours     int    `json:"hours"`
	Lines     []Line `json:"lines"`
	Sum
	// Clusters are the clusters' shares of the total. The rest is for what they have in common.
	Clusters []Share  `json:"clusters"`
	LeftOut  []string `json:"leftOut"`
	// Change is the difference from the total before an edit, if there is one to compare with.
	Change *Cents `json:"change,omitempty"`
	// AtMax is the estimate with every autoscaled pool at its maximum, if a pool can grow. The rest is for their minimum.
	AtMax *Estimate `json:"atMax,omitempty"`
}

// Sum adds up lines.
type Sum struct {
	// Total is for the lines that have a price. Complete says whether all do.
	Total    Cents `json:"total"`
	Complete bool  `json:"complete"`
	// AtMost is true if the total counts spot instances.
	AtMost bool `json:"atMost,omitempty"`
}

// Share is the cost of one cluster's nodes, disks and load balancers.
type Share struct {
	Name string `json:"name"`
	Sum
}

// Line is the cost of one item, such as all instances of one type.
type Line struct {
	// Part is the category: machines, disks, NAT, balancers, addresses or PrivateLink. Users' scripts match on these values.
	Part string `json:"part"`
	Item string `json:"item"`
	// Quantity is in GiB for disks.
	Quantity int `json:"quantity"`
	// Monthly is nil if the price is unknown.
	Monthly *Cents `json:"monthly"`
	// AtMost is true for spot instances, which are counted at their on-demand price.
	AtMost bool `json:"atMost,omitempty"`
}

// Of estimates a stack's monthly cost. It covers the pricedTypes.
func Of(o *overview.Overview) *Estimate {
	e := estimate(o)
	e.Clusters = sharesOf(o)
	if grown := o.AtMax(); grown != nil {
		e.AtMax = Of(grown)
	}
	return e
}

// Since sets Change, also for the pools at their maximum.
func (e *Estimate) Since(before *Estimate) {
	e.Change = new(e.Total - before.Total)
	if e.AtMax != nil {
		e.AtMax.Since(cmp.Or(before.AtMax, before))
	}
}

func sharesOf(o *overview.Overview) []Share {
	balancers := map[string][]overview.LoadBalancer{}
	for _, balancer := range o.LoadBalancers {
		balancers[balancer.Cluster] = append(balancers[balancer.Cluster], balancer)
	}
	shares := make([]Share, len(o.Clusters))
	for i, cluster := range o.Clusters {
		shares[i] = Share{cluster.Name, estimate(&overview.Overview{Clusters: o.Clusters[i : i+1], LoadBalancers: balancers[cluster.Name]}).Sum}
	}
	return shares
}

func estimate(o *overview.Overview) *Estimate {
	e := &Estimate{
		Currency: "USD", Region: priceRegion, Date: instancePrices().Date, OtherDate: otherPricesDate, Hours: hoursPerMonth, Lines: []Line{}, Sum: Sum{Complete: true},
		LeftOut: []string{
			"traffic (also through NAT gateways and NLBs)", "RHEL's surcharge", "CPU credits", "volumes and load balancers that clusters create",
			unpricedServices(), "existing resources", "tax",
		},
	}
	e.addInstances(o.Instances())
	gateways, addresses := 0, o.ElasticIPs
	for _, subnet := range o.Subnets {
		if subnet.NAT {
			gateways++
		}
	}
	for _, balancer := range o.LoadBalancers {
		if balancer.Public {
			addresses += len(balancer.SubnetIDs)
		}
	}
	e.add("NAT", "NAT gateway", gateways, natHourly*hoursPerMonth)
	e.add("balancers", "network load balancer", len(o.LoadBalancers), nlbHourly*hoursPerMonth)
	e.add("addresses", "public IPv4 address", addresses, publicIPv4Hourly*hoursPerMonth)
	e.addPrivateLink(o)
	return e
}

func (e *Estimate) addInstances(all []overview.Instances) {
	onDemand, spot, disks := map[string]int{}, map[string]int{}, map[string]int{}
	for _, set := range all {
		if set.Spot {
			spot[set.InstanceType] += set.Count
		} else {
			onDemand[set.InstanceType] += set.Count
		}
		for _, disk := range set.Disks {
			disks[disk.Type] += set.Count * disk.GiB
		}
	}
	for _, name := range slices.Sorted(maps.Keys(onDemand)) {
		e.add("machines", name, onDemand[name], instancePrices().Hourly[name]*hoursPerMonth)
	}
	for _, name := range slices.Sorted(maps.Keys(spot)) {
		if spot[name] > 0 {
			e.add("machines", name+" spot", spot[name], instancePrices().Hourly[name]*hoursPerMonth)
			e.Lines[len(e.Lines)-1].AtMost, e.AtMost = true, true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(disks)) {
		e.add("disks", name, disks[name], ebsMonthlyPerGiB[name])
	}
}

// unknown marks a missing price. It is 0, which the price maps return for a missing key; no item with a line is free.
const unknown = 0

func (e *Estimate) add(part, item string, quantity int, monthlyEach float64) {
	if quantity == 0 {
		return
	}
	line := Line{Part: part, Item: item, Quantity: quantity}
	if monthlyEach == unknown {
		e.Complete = false
	} else {
		// Integer arithmetic in millionths of a dollar makes half a cent round up on every processor.
		const perDollar, perCent = 1_000_000, 10_000
		monthly := Cents((int64(math.Round(monthlyEach*perDollar))*int64(quantity) + perCent/2) / perCent)
		line.Monthly, e.Total = &monthly, e.Total+monthly
	}
	e.Lines = append(e.Lines, line)
}
