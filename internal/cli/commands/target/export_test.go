package target

// SetUp lets the tests of the commands use this package's project, pulumi and STS.
var SetUp = setUp
