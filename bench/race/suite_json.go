package main

func jsonWorkloads() []workload { return nil }
