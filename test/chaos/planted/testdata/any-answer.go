package delivery

// delivered takes every HTTP answer for a success.
func (a answer) delivered() bool { return a.status != 0 }
