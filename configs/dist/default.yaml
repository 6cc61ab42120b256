nproc: 1
timeout: 600.0
join_timeout: 300.0
interface: null
