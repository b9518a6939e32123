import type { Lexicon } from '../lexicon.js';

/** Written without accents. */
export const portuguese: Lexicon = {
  common: `o os as de do da dos das que e em um uma com para no na nao esta estao ja foi ao ainda quando assim vou
    estou voce aguardando rodando so falta faltam agora depois aguardo pelo pela ele isso tres quatro sao tem mais a
    agentes agente outro outros dois se por sem testes tambem`,
  I: `eu estou vou fico sigo aguardo aviso volto trago retorno faco rodo abro verifico confiro continuo retomo olho
    decido valido envio consolido prossigo *arei *erei *irei`,
  ME: 'me meu minha',
  YOU: 'voce voces sua seu suas seus te tua teu quiser preferir podes',
  PERSON: 'usuario* utilizador* equipe',
  DELEGATE: 'agente* subagente* revisor* explorador* pesquisador*',
  PROGRAM: 'funcao metodo cliente processo componente botao pagina codigo',
  SERVICE: 'servidor* servico* conteiner* aplicacao porta',
  WILL: `vou vai irei aviso volto trago retorno faco rodo abro verifico confiro continuo retomo olho decido valido
    envio consolido prossigo *arei *erei *irei`,
  BE: 'esta estao estou sao sendo',
  PAST: 'estava* era foi foram tinha ficava fiquei *ava *aram *ou *ado *ido',
  ONGOING: '*ndo',
  CAN: 'pode podem podes podera',
  ADVICE: 'recomendo sugiro convem deveria',
  PLEASE: 'por+favor me+avise me+avisa avise-me me+diga escolha quer+que aguarde espere rode execute',
  NEED: 'preciso precisa* necessario',
  NOT: 'nao sem nunca em+vez+de',
  NOTHING: 'nada nenhum* ninguem',
  WAIT: 'aguardando aguardar aguardo aguardarei esperando esperar esperarei a+espera',
  WAITS: 'espera aguarda esperam aguardam',
  WAITED: 'esperei aguardei esperava aguardava ficava+esperando estava+esperando ficava+aguardando',
  WATCH: 'acompanhando acompanho monitorando de+olho',
  RUNNING: `rodando executando em+andamento em+execucao em+curso em+progresso trabalhando compilando a+correr
    a+decorrer na+fila analisando revisando processando em+processamento a+caminho treinando baixando instalando
    cuidando`,
  LAUNCHED: `disparei disparad* lancei lancad* iniciei iniciad* reiniciei coloquei deixei enviei deleguei pedi
    agendei acabou+de+comecar comecou comecaram passei`,
  FINISH: `terminar terminarem termine acabar acabarem finalizar concluir concluirem chegar chegarem voltar voltarem
    passar passarem sair ficar estiver* tiver retornar* responder*`,
  FINISHED: `terminou terminaram concluid* concluiu finalizad* pronto pronta feito passam passaram passou verde
    acabou`,
  ARRIVED: 'chegou chegaram voltou voltaram recebi* respondeu retornou',
  STOPPED: 'parei encerr* cancel*',
  NOTIFY: 'notific* avisad* avisara acordar avisar',
  REPORT: 'aviso volto trago retorno consolido informo',
  STEP: 'rodo abro verifico confiro continuo retomo olho decido valido prossigo conferir verificar confirmar',
  CHANGED: 'corrigi* ajustei adicionei acrescentei alterei atualiz* removi implement* configurad* publiquei',
  FAULT: 'erro* falh* causa problema',
  STILL: 'ainda continua continuam segue seguem sigo por+enquanto ate+agora enquanto+isso',
  NOW: 'agora no+momento',
  ONCE: 'quando assim+que logo+que depois+que apos uma+vez',
  UNTIL: 'ate',
  WHILE: 'enquanto',
  BEFORE: 'antes',
  IF: 'se caso',
  THEN: 'depois em+seguida entao na+sequencia de+novo mais+tarde',
  SOON: 'em+breve ja+ja quase daqui+a em+instantes mais+alguns',
  DURATION: 'minuto* hora horas segundos leva demora',
  HABIT: 'cada sempre toda+noite automaticamente',
  EARLIER: 'ja anterior antig* ontem',
  BECAUSE: 'porque pois para+que',
  WORK: `teste testes compilacao tarefa* migracao treino treinamento regressao analise revisao execucao importacao
    instalacao`,
  CI: 'implantacao verificacoes',
  RESULT: 'resultado* relatorio* saida',
  BACKGROUND: 'segundo+plano paralelo',
  ANSWER: 'confirmacao aprovacao decisao resposta instrucoes opcao',
  CHORE: 'detalhe* arquivo* ponto* itens',
  NUMBER: 'dois duas tres quatro cinco seis segundo terceir* metade',
  LEFT: 'falta faltam resta restam restante* pendente* ainda+nao nao+terminou nao+terminaram',
  OTHER: 'outro* outra* demais resto ultim* so apenas',
  ALL: 'tudo todos todas ambos',
  FINE: 'sem+erros sem+falhas sem+problemas voce+nao+precisa+fazer+nada',
};
