//go:build !unix

package source

const openPlainFile = 0
