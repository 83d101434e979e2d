package u

var array [4]int
var V = array[:]
