package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"chrome-use/cli/internal/command"
	"chrome-use/cli/internal/policy"
	"chrome-use/cli/internal/state"
	"chrome-use/internal/fault"
)

const (
	mostTasks    = 10_000
	mostTaskText = 4000
)

func taskCommands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "task add", Category: policy.Local, Summary: "add to the session's queue of tasks, which outlasts close",
			Examples: []string{"task add 'ship order 12' 'ship order 13'", "task add --stdin"},
		}, onQueue(addTasks)),
		command.New(command.Spec{
			Name: "task next", Category: policy.Local, Summary: "start the next task, or when none is left sum them up",
			Details: "A task that was started and not finished comes again.", Examples: []string{"task next"},
		}, onQueue(nextTask)),
		command.New(command.Spec{
			Name: "task done", Category: policy.Local, Summary: "finish the task that was started", Examples: []string{"task done", "task done 3 --failed --result 'out of stock'"},
		}, onQueue(finishTask)),
		command.New(command.Spec{Name: "task list", Aliases: []string{"task"}, Category: policy.Local, Summary: "list the tasks and their results", Examples: []string{"task list"}},
			onQueue(func(_ *command.Env, q *queue, _ none) (command.Output, error) {
				return taskList{q.Tasks, q.tally()}, nil
			})),
		command.New(command.Spec{Name: "task clear", Category: policy.Local, Summary: "empty the queue", Examples: []string{"task clear"}},
			onQueue(func(_ *command.Env, q *queue, _ none) (command.Output, error) {
				defer func() { q.Tasks = []task{} }()
				return said{"cleared: " + q.tally()}, nil
			})),
	}
}

type task struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
	// Status is pending, started, done or failed.
	Status string `json:"status"`
	Result string `json:"result,omitempty"`
}

func (t task) line() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s → %s", t.ID, t.Status, t.Text, t.Result), " → ")
}

type queue struct {
	Version int    `json:"version"`
	Tasks   []task `json:"tasks"`
}

func (q *queue) first(status string) int {
	return slices.IndexFunc(q.Tasks, func(t task) bool { return t.Status == status })
}

func (q *queue) tally() string {
	counts := map[string]int{}
	for _, t := range q.Tasks {
		counts[t.Status]++
	}
	return fmt.Sprintf("%d done, %d failed, %d left", counts["done"], counts["failed"], counts["pending"]+counts["started"])
}

// onQueue runs change under the queue's lock, and keeps what it did if it succeeds.
func onQueue[In any](change func(*command.Env, *queue, In) (command.Output, error)) func(context.Context, *command.Env, In) (command.Output, error) {
	return func(ctx context.Context, env *command.Env, in In) (command.Output, error) {
		if err := env.Home.Prepare("tasks"); err != nil {
			return nil, err
		}
		unlock, err := state.Lock(ctx, env.Home.Path("tasks", env.Session+".lock"))
		if err != nil {
			return nil, err
		}
		defer unlock()
		path, q := env.Home.Path("tasks", env.Session+".json"), queue{state.Version, []task{}}
		if _, err := state.ReadJSON(path, &q); fault.Is(err, fault.StateDamaged) {
			return nil, fault.From(err).Try("repair that file, or delete it")
		} else if err != nil {
			return nil, err
		}
		out, err := change(env, &q, in)
		if err != nil {
			return nil, err
		}
		data, _ := json.Marshal(q)
		return out, state.WriteFile(path, data)
	}
}

type taskList struct {
	Tasks   []task `json:"tasks"`
	Summary string `json:"summary"`
}

func (l taskList) Text() string { return joinLines(l.Tasks, task.line, "no tasks") + "\n" + l.Summary }

type addTasksInput struct {
	Texts []string `arg:"text,optional"`
	Stdin bool     `flag:"stdin" help:"read a task from each line of standard input"`
}

func addTasks(env *command.Env, q *queue, in addTasksInput) (command.Output, error) {
	if in.Stdin {
		file, err := env.ReadFile("-")
		if err != nil {
			return nil, err
		}
		in.Texts = append(in.Texts, strings.Split(file.Text, "\n")...)
	}
	before := len(q.Tasks)
	for _, text := range in.Texts {
		if text = strings.TrimSpace(text); len(text) > mostTaskText || text != "" && len(q.Tasks) == mostTasks {
			return nil, fault.New(fault.Usage, "a queue holds %d tasks of %d bytes each. None was added.", mostTasks, mostTaskText)
		} else if text != "" {
			q.Tasks = append(q.Tasks, task{ID: len(q.Tasks) + 1, Text: text, Status: "pending"})
		}
	}
	if len(q.Tasks) == before {
		return nil, fault.New(fault.Usage, "no task was given").Try("chrome-use task add TEXT")
	}
	return said{fmt.Sprintf("added %d; %s", len(q.Tasks)-before, q.tally())}, nil
}

type nextUp struct {
	Task     *task `json:"task,omitempty"`
	Resumed  bool  `json:"resumed,omitempty"`
	Finished bool  `json:"finished"`
	taskList
}

func (n nextUp) Text() string {
	switch {
	case n.Finished:
		return n.taskList.Text()
	case n.Resumed:
		return fmt.Sprintf("task %d, started before and not finished: %s\n%s", n.Task.ID, n.Task.Text, n.Summary)
	default:
		return fmt.Sprintf("task %d: %s\n%s", n.Task.ID, n.Task.Text, n.Summary)
	}
}

func nextTask(_ *command.Env, q *queue, _ none) (command.Output, error) {
	at := q.first("started")
	resumed := at >= 0
	if !resumed {
		at = q.first("pending")
	}
	if at < 0 {
		return nextUp{Finished: true, taskList: taskList{q.Tasks, q.tally()}}, nil
	}
	q.Tasks[at].Status = "started"
	return nextUp{Task: &q.Tasks[at], Resumed: resumed, taskList: taskList{[]task{}, q.tally()}}, nil
}

type finishInput struct {
	ID     int    `arg:"id,optional" min:"1"`
	Result string `flag:"result,note" value:"TEXT" help:"what came of it, for the summary"`
	Failed bool   `flag:"failed" help:"it could not be done"`
}

func finishTask(_ *command.Env, q *queue, in finishInput) (command.Output, error) {
	at := in.ID - 1
	if in.ID == 0 {
		at = q.first("started")
	}
	if at < 0 || at >= len(q.Tasks) || q.Tasks[at].Status == "done" {
		return nil, fault.New(fault.TaskNotFound, "no such task is started or waiting").Try("chrome-use task list")
	}
	q.Tasks[at].Status, q.Tasks[at].Result = map[bool]string{true: "failed", false: "done"}[in.Failed], in.Result
	return said{fmt.Sprintf("task %d %s; %s", at+1, q.Tasks[at].Status, q.tally())}, nil
}
