import type { Lexicon } from '../lexicon.js';

/** Written without accents. */
export const spanish: Lexicon = {
  common: `el los las la de que y en un una del con por para se es esta estan ya lo al su sigue siguen cuando pero
    hay quedo todavia aun esperando falta faltan ahora luego a no dos tres otro otros otra agentes agente espero ha
    han me te le si sin mas tambien despues pruebas`,
  I: `yo estoy voy+a he sigo quedo espero+a espero+al espero+el espero+la espero+los esperare aviso avisare cuento
    informo vuelvo reviso retomo continuo hago ejecuto lanzo abro fusiono compruebo subo miro decido preparo *are
    *ere *ire comprobare revisare fusionare continuare abrire confirmare`,
  ME: 'me mi',
  YOU: `tu tus te usted vos puedes podras quieres quieras prefieres confirmes digas hayas tengas pruebes envies
    apruebes indiques`,
  PERSON: 'usuario* equipo',
  DELEGATE: 'agente* subagente* revisor* explorador* investigador*',
  PROGRAM: 'funcion metodo cliente proceso componente boton pagina codigo',
  SERVICE: 'servidor* servicio* contenedor* aplicacion puerto',
  WILL: `voy+a aviso avisare cuento informo vuelvo reviso retomo continuo hago ejecuto lanzo abro fusiono compruebo
    subo miro decido preparo esperare *are *ere *ire *ara comprobare revisare fusionare continuare abrire confirmare`,
  BE: 'esta estan estoy es son',
  HAVE: 'ha han he',
  PAST: 'estaba* era fue habia estuve quedaba seguia *aba *aron *ieron *ado *ido',
  ONGOING: '*ndo *ndose',
  CAN: 'puedes puede pueden podras podria*',
  ADVICE: 'recomiendo sugiero conviene deberia* aconsejo',
  PLEASE: `por+favor avisame dime confirmame elige pasame enviame quieres+que ejecuta espera+unos espera+a espere+a
    espere+unos prueba+de recarga reinicia`,
  NEED: 'necesito necesita* hace+falta hay+que tengo+que',
  NOT: 'no sin nunca en+vez+de en+lugar+de',
  NOTHING: 'nada ningun* nadie',
  WAIT: `esperando esperar esperare espero+a espero+al espero+el espero+la espero+los a+la+espera en+espera aguard*
    pendiente+de pendiente+del esperemos toca+esperar`,
  WAITS: 'espera esperan',
  WAITED: 'espere esperaba esperado estaba+esperando seguia+esperando quedaba+esperando',
  WATCH: 'vigil* monitore* monitoriz* atento atenta',
  RUNNING: `corriendo ejecutando* en+curso en+marcha en+ejecucion en+proceso en+progreso trabajando compilando
    en+cola va+por revisando analizando instalando desplegando en+camino procesando* ejecutandose entrenando
    descargando a+medias esta+con repitiendo`,
  LAUNCHED: `lance lanzad* relance relanzad* inicie iniciad* arranque dispare puse deje dejado envie delegue
    encargue pedi programe programad* acaba+de+empezar empezado comenzado empezo comenzo le+pase`,
  FINISH: `termine terminen terminar acabe acaben acabar finalice finalicen finalizar llegue lleguen vuelva vuelvan
    pase pasen salga sale responda* concluya complete este+list* esten tenga`,
  FINISHED: `termino terminaron terminad* finalizo finalizad* completad* listo lista hecho pasan pasaron paso verde
    acabo`,
  ARRIVED: 'llego llegaron volvio volvieron recibi* respondio',
  STOPPED: 'detuve detenid* cancele cancelad*',
  NOTIFY: 'notific* avisara* despertara un+aviso',
  REPORT: 'aviso avisare cuento informo vuelvo resumire consolid* te+digo te+confirmo confirmare',
  STEP: `reviso retomo continuo ejecuto lanzo abro fusiono compruebo subo miro decido comprobare revisare fusionare
    continuare abrire`,
  CHANGED: `corregi* arregl* anadi* agregue cambie actualice actualizad* elimine implement* fusionad* configurad*
    subi`,
  FAULT: 'error* fall* causa problema',
  STILL: 'todavia aun sigue siguen sigo continua continuan por+ahora de+momento mientras+tanto',
  NOW: 'ahora actualmente',
  ONCE: 'cuando en+cuanto una+vez tan+pronto apenas tras despues+de',
  UNTIL: 'hasta',
  WHILE: 'mientras',
  BEFORE: 'antes primero',
  IF: 'si',
  THEN: 'luego despues entonces a+continuacion de+nuevo mas+tarde',
  SOON: 'pronto en+breve enseguida casi en+unos unos+minutos',
  DURATION: 'minuto* hora horas segundos tarda*',
  HABIT: 'cada siempre automaticamente',
  EARLIER: 'ya anterior antigu* ayer',
  BECAUSE: 'porque ya+que para+que',
  WORK: `prueba pruebas compilacion tarea* migracion entrenamiento regresion analisis revision ejecucion descarga
    importacion instalacion`,
  CI: 'despliegue comprobaciones',
  RESULT: 'resultado* informe* salida hallazgos',
  BACKGROUND: 'segundo+plano paralelo',
  ANSWER: 'confirmacion aprobacion decision respuesta instrucciones indicaciones visto+bueno opcion',
  CHORE: 'detalle* archivo* punto* cosa*',
  NUMBER: 'uno dos tres cuatro cinco seis segundo tercer* mitad',
  LEFT: 'falta faltan queda quedan restante* pendiente pendientes aun+no todavia+no no+ha+terminado no+han+terminado',
  OTHER: 'otro* otra* demas resto ultim* solo',
  ALL: 'todo todos todas ambos',
  FINE: 'sin+errores sin+fallos sin+problemas no+tienes+que+hacer+nada funcionando',
};
