// Package policy is the limits that a person sets on an agent.
package policy
