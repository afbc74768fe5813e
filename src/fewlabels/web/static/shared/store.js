// A page's one state, and the drawing that follows from it.

export function store(state) {
  const watchers = [];
  return {
    state,
    update(changes) {
      Object.assign(state, changes);
      for (const watcher of watchers) watcher();
    },
    // Draws now, and again whenever what `pick` gives has changed.
    watch(pick, draw) {
      let drawn;
      const watcher = () => {
        const picked = JSON.stringify([pick(state)]);
        if (picked === drawn) return;
        drawn = picked;
        draw(state);
      };
      watchers.push(watcher);
      watcher();
    },
  };
}
