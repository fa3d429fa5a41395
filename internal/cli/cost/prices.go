package cost

import (
	_ "embed" // For the table of instance prices.
	"encoding/json"
	"sync"
)

// All prices are list prices in dollars for priceRegion. docs/plan.md gives their sources.
const (
	priceRegion = "us-east-1"
	// otherPricesDate is the date of the oldest dated source of the prices in this file.
	otherPricesDate = "2026-02"

	natHourly        = 0.045
	nlbHourly        = 0.0225
	publicIPv4Hourly = 0.005

	endpointZoneHourly = 0.01
	otherRegionHourly  = 0.05
)

var ebsMonthlyPerGiB = map[string]float64{"gp3": 0.08, "gp2": 0.10, "standard": 0.05}

//go:embed instances.json
var instancesJSON []byte

type instanceTable struct {
	Date   string
	Hourly map[string]float64
}

var instancePrices = sync.OnceValue(func() (table instanceTable) {
	if err := json.Unmarshal(instancesJSON, &table); err != nil {
		panic(err)
	}
	return table
})
