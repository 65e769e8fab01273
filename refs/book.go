package refs

import "slices"

// keptDocuments bounds the book. A ref from an older document is simply stale.
const keptDocuments = 64

// Book numbers a session's refs. Each document counts its own elements from 1,
// and the book maps those ids to numbers that it never gives out twice, so
// frames can be read in parallel and a killed CLI loses nothing.
type Book struct {
	Last      int         `json:"last"`
	Documents []*Document `json:"documents,omitempty"`
}

// Document is a page or a frame that has refs.
type Document struct {
	ID    string `json:"id"`
	Tab   string `json:"tab"`
	Frame string `json:"frame"`
	// Spans gives the first ref and the length of each run of ids, in order.
	Spans [][2]int `json:"spans"`
}

// Number replaces the ids in nodes, which came from one document, by refs.
func (b *Book) Number(nodes []Node, from Document) {
	highest := 0
	for _, n := range nodes {
		highest = max(highest, n.Ref)
	}
	if highest == 0 {
		return
	}
	doc := &from
	if at := slices.IndexFunc(b.Documents, func(d *Document) bool { return d.ID == from.ID }); at >= 0 {
		doc = b.Documents[at]
		b.Documents = slices.Delete(b.Documents, at, at+1)
	}
	b.Documents = append(b.Documents[max(0, len(b.Documents)-keptDocuments+1):], doc)

	for _, span := range doc.Spans {
		highest -= span[1]
	}
	if highest > 0 {
		if last := len(doc.Spans) - 1; last >= 0 && doc.Spans[last][0]+doc.Spans[last][1] == b.Last+1 {
			doc.Spans[last][1] += highest
		} else {
			doc.Spans = append(doc.Spans, [2]int{b.Last + 1, highest})
		}
		b.Last += highest
	}
	for i := range nodes {
		nodes[i].Ref = doc.ref(nodes[i].Ref)
	}
}

func (d *Document) ref(id int) int {
	for _, span := range d.Spans {
		if id > 0 && id <= span[1] {
			return span[0] + id - 1
		}
		id -= span[1]
	}
	return 0
}

// Find returns the document of a ref and the element's id there, or nil.
func (b *Book) Find(ref int) (*Document, int) {
	for _, doc := range slices.Backward(b.Documents) {
		before := 0
		for _, span := range doc.Spans {
			if ref >= span[0] && ref < span[0]+span[1] {
				return doc, before + ref - span[0] + 1
			}
			before += span[1]
		}
	}
	return nil, 0
}
