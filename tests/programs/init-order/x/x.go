package x

func idle() {}

func init() { idle() }
