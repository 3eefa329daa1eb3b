package meaning

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	geoKey      = "geo"
	geometryKey = ownPrefix + "geometry"
)

// A geometry is GeoParquet's entry for a column, with what it says of the whole file.
type geometry struct {
	Entry   object
	Version string
	Primary bool
}

type geoMetadata struct {
	Version string            `json:"version"`
	Primary string            `json:"primary_column"`
	Columns map[string]object `json:"columns"`
}

func spreadGeo(fields []arrow.Field, table arrow.Metadata) arrow.Metadata {
	var geo geoMetadata
	if !decode(table, geoKey, &geo) || len(geo.Columns) == 0 {
		return table
	}
	for i, f := range fields {
		if entry := geo.Columns[f.Name]; entry != nil {
			fields[i].Metadata = with(f.Metadata, geometryKey, geometry{entry, geo.Version, f.Name == geo.Primary})
		}
	}
	return withoutKey(table, geoKey)
}

func gatherGeo(fields []arrow.Field, table arrow.Metadata, sameRows bool) arrow.Metadata {
	geo, hasPrimary := geoMetadata{Columns: map[string]object{}}, false
	for _, f := range fields {
		var g geometry
		if !decode(f.Metadata, geometryKey, &g) {
			continue
		}
		if !sameRows {
			g.forgetRows()
		}
		var covering struct{ Bbox struct{ Xmin []string } }
		_ = json.Unmarshal(g.Entry["covering"], &covering) // Without one there is nothing to keep.
		if path := covering.Bbox.Xmin; len(path) == 0 || !slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == path[0] && f.Type.ID() == arrow.STRUCT }) {
			delete(g.Entry, "covering")
		}
		if geo.Primary == "" || g.Primary && !hasPrimary {
			geo.Primary, hasPrimary = f.Name, g.Primary
		}
		geo.Columns[f.Name], geo.Version = g.Entry, max(geo.Version, g.Version)
	}
	if len(geo.Columns) == 0 {
		return table
	}
	return with(table, geoKey, geo)
}

// forgetRows drops what holds only of all the rows. The list of types must be
// exact, or empty for unknown.
func (g geometry) forgetRows() {
	delete(g.Entry, "bbox")
	var types []string
	if json.Unmarshal(g.Entry["geometry_types"], &types) != nil || len(types) > 1 {
		g.Entry["geometry_types"] = encode([]string{})
	}
}

// system names the coordinate system and all else that decides what a geometry's bytes mean.
func (g geometry) system() string {
	var crs struct {
		ID *struct {
			Authority string
			Code      json.RawMessage
		}
	}
	name := string(g.Entry["crs"])
	if json.Unmarshal(g.Entry["crs"], &crs) == nil && crs.ID != nil {
		name = crs.ID.Authority + ":" + cmp.Or(object{"": crs.ID.Code}.text(""), string(crs.ID.Code))
	}
	// The specification has longitude first in both, and lets readers treat them alike.
	if name == "" || name == "OGC:CRS84" {
		name = "EPSG:4326"
	}
	if epoch := g.Entry["epoch"]; epoch != nil {
		name += " at " + string(epoch)
	}
	return name + " as " + cmp.Or(g.Entry.text("edges"), "planar") + " " + g.Entry.text("encoding")
}

// with returns the entry for the geometries of both, which have one system.
func (g geometry) with(other geometry) geometry {
	delete(g.Entry, "bbox")
	for key, value := range g.Entry {
		switch {
		case string(other.Entry[key]) == string(value):
		case key == "geometry_types":
			g.Entry[key] = encode([]string{})
		case key == "orientation" || key == "covering":
			delete(g.Entry, key)
		}
	}
	return g
}
