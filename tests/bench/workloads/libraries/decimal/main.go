// Decimal arithmetic on small big integers.
package main

import (
	"fmt"

	"github.com/shopspring/decimal"

	"pinned/sample"
)

func main() {
	paid, months := decimal.Zero, decimal.NewFromInt(1200)
	for range 3000 {
		debt := decimal.New(int64(5000000+sample.Below(40000000)), -2)
		rate := sample.Must(decimal.NewFromString(fmt.Sprintf("%d.%02d", 1+sample.Below(7), sample.Below(100)))).Div(months)
		payment := debt.Mul(rate).Add(debt.Div(decimal.NewFromInt(400))).RoundBank(2)
		for debt.IsPositive() {
			interest := debt.Mul(rate).Round(2)
			debt, paid = debt.Add(interest).Sub(payment), paid.Add(interest)
		}
	}
	fmt.Println(paid.StringFixed(2))
}
