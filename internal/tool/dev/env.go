package dev

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/joho/godotenv"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
)

// EnvFile returns the file in which a running stack lists the variables that it added. It holds nothing
// that the user gave.
func EnvFile(dir string) string { return filepath.Join(dir, "running.env") }

func lockFile(dir string) string { return filepath.Join(dir, "lock") }

// RunningEnv returns the variables of the stack that runs on a directory, or none if none does.
func RunningEnv(dir string) config.Env {
	env, err := godotenv.Read(EnvFile(dir))
	if err != nil {
		return nil
	}
	lock := flock.New(lockFile(dir))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil { // the stack was killed
		return nil
	}
	return env
}

// generateKeys generates a secret for each variable that is not set. It saves them, since old records need their seal
// key.
func (s *Stack) generateKeys(dir string, names []string) error {
	path := filepath.Join(dir, "keys.env")
	keys, err := godotenv.Read(path)
	if errors.Is(err, os.ErrNotExist) {
		keys = config.Env{}
	} else if err != nil {
		return fmt.Errorf("%s cannot be read as lines of NAME=value", path) // the library's error quotes them
	}
	for _, name := range names {
		if s.Env.Get(name) != "" {
			continue
		}
		if keys[name] == "" {
			keys[name] = provider.NewSecret()
		}
		s.add(name, keys[name])
	}
	return writeEnv(path, keys)
}

// generateKeyFile makes an endpoint's key file, if it has one that is missing.
func generateKeyFile(file *provider.KeyFile) error {
	if file == nil {
		return nil
	}
	if _, err := os.Stat(file.Path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	content, err := file.Generate()
	if err != nil {
		return err
	}
	return os.WriteFile(file.Path, content, 0o600)
}

func writeEnv(path string, env config.Env) error {
	text, err := godotenv.Marshal(env)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", []byte(text+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
