// Package receipt prints the lines of a till receipt.
package receipt

import "fmt"

// Line gives an item's name and price.
func Line(item string, cents int) string {
	return fmt.Sprintf("%-10s %3d.%02d", strings.ToUpper(item), cents/100, cents%100)
}
