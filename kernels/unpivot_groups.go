package kernels

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A columnGroup is columns that become one row of an unpivot. Its label is empty if none was given.
type columnGroup struct {
	specs []string
	label string
}

// parseGroups reads items of the form COLUMNS[=LABEL], or lists as SQL writes them: (a, b) AS 'x', c AS y.
func parseGroups(items []string) (groups []columnGroup, err error) {
	sqlItem := regexp.MustCompile(`(?i)\s*(?:(\([^)]*\))|("[^"]*"|[^,()="]+?)\b)(?:\s+as\s+('(?:[^']|'')*'|"(?:[^"]|"")*"|[^,\s]+))?\s*(?:,|$)`)
	add := func(list, label string) {
		list = strings.TrimSpace(list)
		if strings.HasPrefix(list, "(") && strings.HasSuffix(list, ")") {
			list = list[1 : len(list)-1]
		}
		specs, badList := columns.Split(list)
		groups, err = append(groups, columnGroup{specs, label}), cmp.Or(err, badList)
	}
	for _, item := range items {
		matches := sqlItem.FindAllStringSubmatch(item, -1)
		isSQL := slices.ContainsFunc(matches, func(m []string) bool { return m[1] != "" || m[3] != "" })
		if !isSQL || sqlItem.ReplaceAllString(item, "") != "" {
			at := strings.LastIndexByte(item, '=')
			if at <= 0 {
				at, item = len(item), item+"="
			}
			add(item[:at], item[at+1:])
			continue
		}
		for _, m := range matches {
			label := columns.Unquote(m[3])
			if len(m[3]) > 1 && m[3][0] == '\'' {
				label = strings.ReplaceAll(label[1:len(label)-1], "''", "'")
			}
			add(m[1]+m[2], label)
		}
	}
	return groups, err
}

// arrangeGroups gives each group a slot, and each of its columns a stack. It
// returns the columns that it has used, and the label of each slot.
func (u *unpivoter) arrangeGroups(in plan.Schema) (used []int, labels []string, err error) {
	for slot, group := range u.groups {
		chosen, err := resolve(in, "--in", group.specs)
		if err != nil {
			return nil, nil, err
		}
		if slot == 0 {
			if u.stacks, err = u.stacksFor(len(chosen)); err != nil {
				return nil, nil, err
			}
		}
		if len(chosen) != len(u.stacks) {
			return nil, nil, fault.Usagef("--in has groups of %d and of %d columns; give each the same number", len(u.stacks), len(chosen))
		}
		for nth, i := range chosen {
			u.stacks[nth].sources = append(u.stacks[nth].sources, i)
		}
		used, labels = append(used, chosen...), append(labels, cmp.Or(group.label, strings.Join(columns.Pick(in.Names(), chosen), "_")))
	}
	u.slots = len(u.groups)
	return used, labels, nil
}

// stacksFor returns the empty stacks for groups of some columns.
func (u *unpivoter) stacksFor(size int) ([]*stack, error) {
	if size == 1 {
		return []*stack{{name: cmp.Or(u.ValueColumn, "value")}}, nil
	}
	names, err := columns.Split(u.ValueColumn)
	if u.ValueColumn != "" && (err != nil || len(names) != size) || size == 0 {
		return nil, fault.Usagef("--value-col needs a name for each of the %d columns of a group, with commas between", size)
	}
	stacks := make([]*stack, size)
	for i := range stacks {
		stacks[i] = &stack{name: "value_" + strconv.Itoa(i+1)}
		if u.ValueColumn != "" {
			stacks[i].name = names[i]
		}
	}
	return stacks, nil
}
