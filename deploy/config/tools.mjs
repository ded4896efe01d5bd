export default [
  {
    name: 'server_time',
    description: 'The time on the replica that answers.',
    sideEffect: 'read',
    run: () => ({ time: new Date().toISOString() }),
  },
];
