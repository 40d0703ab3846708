package service

import "github.com/tillwire/tillwire/internal/config"

// CheckProxies returns the error with which the list of trusted proxies would stop a start.
func CheckProxies(env config.Env) error {
	_, err := proxiesFromEnv(env)
	return err
}
