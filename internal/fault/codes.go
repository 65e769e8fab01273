package fault

type Code string
