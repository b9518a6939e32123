import type { Lexicon } from '../lexicon.js';

export const english: Lexicon = {
  common: `a an as no do in so or per non plus all my we if when now yet left done the is are and to of it that with
    for on this was will not i have has be still waiting running at by from you`,
  I: "i we let+me let's",
  ME: 'me my mine myself this+session',
  YOU: 'you your yours yourself',
  PERSON: `user users human maintainer* owner someone somebody operator admin customer* vendor upstream visitor*
    colleague* people team author`,
  DELEGATE: `agent agents subagent* sub-agent* teammate* reviewer* researcher* explorer* verifier* implementer*
    implementor* auditor* scout* finder* critic critics fixer* judge* planner* tester* investigator* executor*
    checker* mapper* builder* writer* synthesizer* roadmapper architect analyst* specialist* helper translator*
    debugger validator* skeptic* dev devs qa codex gemini copilot angle angles lane lanes worker workers the+team
    bot coderabbit explorers assistant+agent`,
  PROGRAM: `function* method* handler* client* hook hooks thread* component* button* page pages ui callback* request
    requests consumer* spinner endpoint* parent child caller* class module code cli flag modal screen badge`,
  SERVICE: `server servers _server_ service services daemon* app apps application site container* pod pods database
    postgres redis tunnel proxy stack storybook vite metro dashboard localhost port http https systemd cron
    simulator browser listening`,
  THEY: 'it they them its their those these he she',
  WILL: 'will shall going+to about+to plan+to intend+to let+me is+going+to are+going+to will+be',
  BE: 'is are am be being is+going are+going is+working are+working am+following will+be',
  HAVE: 'has have',
  PAST: 'was were had did *ed took went ran got made kept sat hung wrote saw',
  ONGOING: '*ing being',
  CAN: 'can could may might able+to feel+free',
  ADVICE: 'would should recommend* suggest* consider worth ought advise',
  PLEASE: `please let+me+know tell+me ping+me send+me want+me would+you shall+i should+i say+the+word go+ahead try
    paste click tap refresh reload anything+else do+you ^plug ^approve ^reproduce ^open+the ^log+in ^sign+in
    ^run+the ^run+it ^run+_code_ ^run+_server_ ^restart ^give+it ^check+the ^wait+for ^wait+until ^keep+an ^allow
    ^expect+the ^say ^send ^come+back ^take+a ^have+a ^let+it ^install+it ^finish+the`,
  NEED: 'need needs must have+to has+to want require* owe missing expect expecting expects',
  NOT: 'not never without cannot no+longer no+need instead+of rather+than',
  NOTHING: 'no nothing none neither nobody 0+pending 0+running 0+remaining 0+left zero',
  WAIT: `wait waiting await awaiting stand+by standing+by standby sit+tight sitting+tight hang+tight hang+on hold
    holding held on+hold pause pausing parked parking idle idling dormant sleeping yielding blocked+on letting
    bear+with stay+tuned hold+tight fingers+crossed let+them let+it+finish let+that+finish`,
  WAITS: 'waits awaits blocks sleeps polls hangs stalls retries listens pauses watches',
  WAITED: 'waited awaited watched monitored polled slept was+waiting were+waiting kept+waiting done+waiting',
  WATCH: `watch watching monitoring poll polling tracking tailing babysit* an+eye on+top+of following+it
    following+its following+them watching+for listening+for checking+it checking+on am+following`,
  RUNNING: `running rerunning re-running in+progress in-progress in+flight in-flight underway under+way ongoing
    executing compiling installing downloading uploading deploying churning grinding crunching chugging chewing
    cooking finishing wrapping+up busy provisioning booting rebuilding at+work at+it on+it reviewing investigating
    exploring researching analyzing analysing scanning verifying digging drafting implementing addressing sweeping
    auditing rolling+out progressing queued replaying syncing pulling looping halfway continues carries+on
    carrying+on in+ci under+review at+step on+step partway midway in+the+queue in+the+middle is+going is+working
    are+going are+working still+going still+working now+going now+working working+on working+through working+in
    mid-* crawling looking+into working+away taken+over has+moved+on is+on+task is+on+issue is+on+file is+on+step`,
  LAUNCHED: `launched relaunched launching started restarted kicked kicking+off spawned respawned spawning
    dispatched redispatched dispatching fired+off fanned+out spun+up delegated sent triggered retriggered handed
    submitted backgrounded armed rearmed resumed requested asked told nudged pinged messaged briefed assigned
    scheduled begun began forwarded passed+your passed+it relayed set+off set+going enqueued`,
  FINISH: `finish finishes completes to+complete land lands return returns arrive arrives come+back comes+back
    come+in comes+in come+through comes+through exit exits end ends settle settles resolve resolves passes succeeds
    clears fires posts report+in reports+back wraps+up wrap+up show+up shows+up appear appears respond responds
    weighs+in goes+green go+green is+over finds`,
  FINISHED: `done finished complete completed passed pass green succeeded successful* clean ready exited ended works
    all+set healthy live fired`,
  ARRIVED: `back came+back returned reported arrived received landed is+in are+in came+in delivered approved
    confirmed found`,
  STOPPED: `stopped killed cancelled canceled aborted terminated shut+down gave+up interrupted crashed died expired
    timed+out`,
  NOTIFY: 'notif* wake* woken ping pings alerted re-invok* reinvok* bring+me hear+back hear+from hear+about',
  REPORT: `report+back let+you+know update+you keep+you get+back circle+back follow+up check+back check+in be+back
    come+back+to relay share summarize summarise summarizing synthesi* consolidat* aggregat* collate present`,
  STEP: `continuing resume resuming proceed pick picking merge merging commit committing push pushing verify check
    checking recheck apply triage compare decide finalize finalise tag publish ship fold dedupe dedup collect read
    look act handle address move+on carry+on write rerun dispatch continue`,
  CHANGED: `fixed added changed updated removed replaced renamed implemented refactored created deleted moved
    switched merged committed pushed deployed shipped configured installed saved documented reverted verified tested`,
  DEPENDS: 'depends hinges gated gates blocked decides determine* unblock*',
  SAID: 'said says saying prints printed reads shows displays message text wording label* _quote_',
  FAULT: 'bug error errors fail* stuck hang deadlock* race broken cause culprit problem timeout flaky crash wrong',
  STILL: `still yet so+far as+we+speak as+i+write for+now meanwhile meantime interim partial still+going
    still+working still+in`,
  NOW: 'now currently right+now at+the+moment just now+going now+working',
  ONCE: 'once when as+soon+as the+moment the+minute the+second after upon on+completion on+green',
  UNTIL: 'until till',
  WHILE: 'while as+they as+each during',
  BEFORE: 'before first',
  IF: 'if unless assuming provided whether whichever whatever either',
  THEN: `then next afterwards afterward after+that follows to+follow right+after from+there at+that+point later
    again will+follow should+follow`,
  SOON: `soon shortly momentarily any+minute any+moment a+moment a+bit eta almost nearly due on+its+way on+their+way
    coming another+few another+minute another+couple minutes+off`,
  DURATION: 'minute minutes min mins hour hours seconds takes take longer',
  HABIT: `every always nightly daily whenever each by+default by+design automatically next+time from+now+on
    going+forward next+session tomorrow tonight keeps stays`,
  EARLIER: `earlier already previously previous old stale leftover duplicate late ago originally yesterday used+to
    ignore`,
  BECAUSE: 'because since so+that which+is+why therefore',
  WORK: `build builds rebuild run runs rerun test tests suite suites job jobs task tasks command commands script
    bench benchmark* eval evals evaluation install installation download upload migration backfill compilation scan
    sweep audit research analysis review reviews batch batches shard* wave waves chunk* export import render sync
    crawl reindex backup restore experiment* simulation verification validation investigation exploration search
    survey bisect profile* e2e lint typecheck pytest gate probe round epoch seed seeds attempt shell long-running`,
  CI: 'ci checks pipeline* workflow* actions deploy deployment release rollout canary',
  RESULT: `result results report reports finding findings verdict* output outcome numbers scores figures summary
    response responses news`,
  WATCHER: 'monitor monitors watcher* poller* waiter* timer wake-up wakeup check-in heartbeat tick',
  BACKGROUND: 'background bg parallel concurrently async*',
  ANSWER: `approval approve confirmation confirm go-ahead green+light decision instruction* direction guidance input
    sign-off answer reply feedback permission credentials choice your+call prefer`,
  CHORE: `issue issues todo* item items thing things question* file files step steps caveat* phase phases milestone*
    note notes nit nits gap gaps option* comment comments warning* follow-up* backlog ticket*`,
  NUMBER: `one two three four five six seven eight nine ten eleven twelve a+few a+couple several half third second
    fourth`,
  LEFT: `left remaining remain remains outstanding pending to+go to+come still+out leaves straggler* yet+to to+hear
    to+report ones+left not+yet not+back not+finished not+done unfinished still+missing am+missing missing+piece
    to+see+through down+to`,
  OTHER: 'other others rest last final more only another except',
  ALL: 'all both everything',
  FINE: `no+errors no+failures no+issues no+problems no+blockers no+findings none+failed no+mismatches
    nothing+unusual no+action on+track needed+from+you need+from+you anything+from+you nothing+needs+you
    input+needed action+needed working+again working+correctly working+now working+fine working+end
    running+again+normally`,
};
