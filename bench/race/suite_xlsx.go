package main

func xlsxWorkloads() []workload { return nil }
