// Package cost estimates what a planned stack costs in a month.
package cost

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/paddock/paddock/internal/cli/overview"
)

const hoursPerMonth = 730

// Cents is an amount of money. It prints, also as JSON, in dollars.
type Cents int64

func (c Cents) String() string { return fmt.Sprintf("%d.%02d", c/100, c%100) }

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
	// Total adds up the lines that have a price. Complete says whether all do.
	Total    Cents    `json:"total"`
	Complete bool     `json:"complete"`
	LeftOut  []string `json:"leftOut"`
	// AtMax is the estimate with every autoscaled pool at its maximum, if a pool can grow. The rest is for their minimum.
	AtMax *Estimate `json:"atMax,omitempty"`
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
}

// Of estimates a stack's monthly cost. It covers the pricedTypes.
func Of(o *overview.Overview) *Estimate {
	e := &Estimate{
		Currency: "USD", Region: priceRegion, Date: instancePrices().Date, OtherDate: otherPricesDate, Hours: hoursPerMonth, Lines: []Line{}, Complete: true,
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
	if grown := o.AtMax(); grown != nil {
		e.AtMax = Of(grown)
	}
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
		e.add("machines", name+" spot", spot[name], unknown)
	}
	if len(spot) > 0 {
		e.LeftOut = append([]string{"spot instances, whose price varies"}, e.LeftOut...)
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
